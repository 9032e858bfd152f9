<template>
  <div class="control" :class="{advised: control.advised, idle: control.idle}" :data-control="control.key">
    <label :for="id" :id="id + '-label'">{{ control.label }}</label>
    <template v-if="control.kind === 'slider'">
      <output :for="id">{{ control.choices[position][1] }}</output>
      <input type="range" :id="id" min="0" :max="control.choices.length - 1" :value="position"
             :aria-valuetext="control.choices[position][1]" :aria-describedby="id + '-help'"
             :style="{'--filled': 100 * position / (control.choices.length - 1) + '%'}"
             :disabled="control.idle" @pointerdown="grab" @pointermove="drag" @pointerup="held = false"
             @pointercancel="scroll" @touchend="release" @touchcancel="release"
             @input="slide($event.target, control.live && touchedAt === null)"
             @change="slide($event.target, true)">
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
    <input v-else type="text" :disabled="control.idle" :id="id" :aria-describedby="id + '-help'"
           :value="typed === null ? control.value : typed" @input="typed = $event.target.value"
           @change="$emit('set', control.key, $event.target.value)">
    <p class="message" role="alert" v-if="message" ref="message">{{ message }}</p>
    <p :id="id + '-help'" v-else>{{ control.help }}</p>
  </div>
</template>

<script>
// `moved` and `typed` show what the visitor asked for, until the server says what holds.
module.exports = {
  props: ['control', 'message'],
  data: () => ({moved: null, typed: null, held: false, touchedAt: null, scrolling: false}),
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
    message(text) {
      if (!text) return;
      this.$el.closest('details')?.setAttribute('open', '');
      this.$nextTick(() => this.$refs.message?.scrollIntoView({block: 'nearest'}));
    },
  },
  methods: {
    // A finger on a slider may be about to scroll. Until it moves sideways, nothing is sent.
    grab(event) {
      const touchedAt = event.pointerType === 'touch' ? event.clientX : null;
      Object.assign(this, {held: true, scrolling: false, touchedAt});
    },
    drag(event) { if (Math.abs(event.clientX - this.touchedAt) > 20) this.touchedAt = null; },
    scroll() { Object.assign(this, {held: false, scrolling: true, moved: null}); },
    release() { setTimeout(() => Object.assign(this, {scrolling: false, touchedAt: null})); },
    slide(slider, act) {
      if (this.scrolling) slider.value = this.position;
      else this.move(+slider.value, act);
    },
    move(position, act) {
      const {key, choices, live} = this.control;
      this.moved = position;
      if (act) this.$emit('set', key, choices[position][0], live);
    },
  },
};
</script>
