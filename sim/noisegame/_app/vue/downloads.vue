<template>
  <section class="downloads">
    <p class="source" data-source>
      These files are about <b>{{ panel.source }}</b>, at the page’s present settings.
      <template v-if="panel.upload && !panel.upload.in_use">
        Your latest choices under Upload a table count only once you press Use this table.
      </template>
    </p>
    <button :disabled="busy" @click="save('run')">Run report</button>
    <p>What happens at these settings, as a page with figures and tables.</p>
    <template v-if="panel.goal">
      <button v-if="panel.goal.made_up" @click="leaveToPlan">Plan a survey</button>
      <button v-else :disabled="busy" @click="save('plan', goal)">Plan report</button>
      <p v-if="panel.goal.made_up">These people are made up, so their answers say nothing of your
        survey’s size. The planning page asks what you expect.</p>
      <div v-else class="goal">
        <p>How many people a survey needs to reach this goal:</p>
        <select aria-label="Goal" v-model="goal.kind">
          <option value="margin">A margin of error of</option>
          <option value="effect">Detect an effect of</option>
        </select>
        <input type="text" inputmode="decimal" aria-label="Size of the goal" v-model="goal.size">
        <label>on
          <select aria-label="Coefficient" v-model="goal.coefficient">
            <option v-for="[name, text] in panel.goal.coefficients" :value="name">{{ text }}</option>
          </select>
        </label>
      </div>
      <button :disabled="busy" @click="save('fit')">Fit report</button>
      <p>The estimates from a table whose answers were really blurred.</p>
    </template>
    <button :disabled="busy" @click="save('scenario', goal)">Scenario</button>
    <p>These settings and any goal, as a file for the <b>noisegame</b> command.</p>
    <button :disabled="busy" @click="save('history')">History</button>
    <p>The rounds so far, as CSV.</p>
    <footer>
      <p class="message" role="alert" v-if="message">{{ message }}</p>
      <span v-if="busy" role="status">Working…</span>
    </footer>
  </section>
</template>

<script>
module.exports = {
  props: ['panel', 'busy', 'message'],
  data() {
    const {kind, size, coefficient} = this.panel.goal || {};
    return {goal: {kind, size, coefficient}};
  },
  beforeDestroy() {
    const changed = Object.keys(this.goal).some(key => this.goal[key] !== this.panel.goal?.[key]);
    if (changed) this.$emit('request', {action: 'goal', goal: this.goal});
  },
  methods: {
    leaveToPlan() {
      this.$emit('request', {action: 'page', value: 'plan'});
      this.$emit('done');
    },
    save(value, goal) { this.$emit('request', {action: 'download', value, goal}); },
  },
};
</script>
