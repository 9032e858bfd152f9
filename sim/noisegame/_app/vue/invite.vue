<template>
  <section class="invite">
    <img :src="shown.code" alt="A QR code of the address below">
    <p data-address>{{ shown.address.split('?')[0] }}<wbr><span>?{{ shown.address.split('?')[1] }}</span></p>
    <label v-if="invitations.length > 1">This machine is on several networks. If nobody gets in, try another:
      <select v-model="chosen">
        <option v-for="(each, index) in invitations" :value="index">{{ each.address.split('/')[2] }}</option>
      </select>
    </label>
  </section>
</template>

<script>
module.exports = {
  props: ['invitations'],
  data: () => ({chosen: 0}),
  computed: {
    shown() { return this.invitations[this.chosen]; },
  },
};
</script>
