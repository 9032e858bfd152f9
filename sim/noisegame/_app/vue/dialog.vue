<template>
  <dialog class="card" aria-labelledby="dialog-title" @close="$emit('close')">
    <h2 id="dialog-title">{{ title }}</h2>
    <button class="close" aria-label="Close" @click="$el.close()">×</button>
    <slot></slot>
  </dialog>
</template>

<script>
module.exports = {
  props: ['title'],
  mounted() { this.$el.showModal(); },
};
</script>
