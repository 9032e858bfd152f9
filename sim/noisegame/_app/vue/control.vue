<template>
  <div class="control" :class="{advised: control.advised}" :data-control="control.key">
    <label :for="id" :id="id + '-label'">{{ control.label }}</label>
    <template v-if="control.kind === 'slider'">
      <output :for="id">{{ control.choices[position][1] }}</output>
      <input type="range" :id="id" min="0" :max="control.choices.length - 1" :value="position"
             :aria-valuetext="control.choices[position][1]" :aria-describedby="id + '-help'"
             :style="{'--filled': 100 * position / (control.choices.length - 1) + '%'}"
             @pointerdown="held = true" @pointerup="held = false" @pointercancel="held = false"
             @input="move(+$event.target.value, control.live)"
             @change="move(+$event.target.value, true)">
    </template>
    <div v-else-if="control.kind === 'buttons'" class="choices" role="group"
         :aria-labelledby="id + '-label'">
      <button v-for="([value, text], index) in control.choices"
              :aria-pressed="String(index === position)" @click="move(index, true)">{{ text }}</button>
    </div>
    <select v-else-if="control.kind === 'menu'" :id="id" :aria-describedby="id + '-help'"
            :value="control.choices[position][0]" @change="move($event.target.selectedIndex, true)">
      <option v-for="[value, text] in control.choices" :key="value" :value="value">{{ text }}</option>
    </select>
    <input v-else type="text" inputmode="numeric" :id="id" :aria-describedby="id + '-help'"
           :value="typed === null ? control.value : typed" @input="typed = $event.target.value"
           @change="$emit('set', control.key, $event.target.value)">
    <p class="message" role="alert" v-if="message">{{ message }}</p>
    <p :id="id + '-help'" v-else>{{ control.help }}</p>
  </div>
</template>

<script>
// `moved` and `typed` show what the visitor asked for, until the server says what holds.
module.exports = {
  props: ['control', 'message'],
  data: () => ({moved: null, typed: null, held: false}),
  computed: {
    id() { return `control-${this.control.key}`; },
    inForce() { return this.control.choices.findIndex(([value]) => value === this.control.value); },
    position() {
      return this.moved === null ? this.inForce : Math.min(this.moved, this.control.choices.length - 1);
    },
    unsent() { return this.held && !this.control.live && this.position !== this.inForce; },
  },
  watch: {
    control() { if (!this.held) this.moved = this.typed = null; },
    unsent(now) { this.$emit('unsent', now); },
  },
  methods: {
    move(position, act) {
      const {key, choices, live} = this.control;
      this.moved = position;
      if (act) this.$emit('set', key, choices[position][0], live);
    },
  },
};
</script>
