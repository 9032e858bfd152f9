<template>
  <main class="planner">
    <form @submit.prevent novalidate aria-label="The survey">
      <h1>How many people does your survey need?</h1>
      <fieldset v-for="[title, fields] in panel.sections" :key="title">
        <legend>{{ title }}</legend>
        <div v-for="field in fields" :key="field.name" class="entry" :data-field="field.name"
             :class="{wide: !field.numeric && !few(field)}">
          <template v-if="few(field)">
            <span class="label" :id="id(field)">{{ field.label }}</span>
            <div class="options" role="radiogroup" :aria-labelledby="id(field)">
              <label v-for="[value, text] in field.choices">
                <input type="radio" :name="field.name" :checked="textOf(field) === value"
                       @change="type(field, value)"><span>{{ text }}</span>
              </label>
            </div>
          </template>
          <template v-else>
            <label class="label" :for="id(field)">{{ field.label }}</label>
            <select v-if="field.choices.length" :id="id(field)" :value="textOf(field)"
                    :aria-describedby="field.help ? id(field) + '-help' : null"
                    @change="type(field, $event.target.value)">
              <option v-for="[value, text] in field.choices" :value="value">{{ text }}</option>
            </select>
            <input v-else type="text" :id="id(field)" :value="textOf(field)" autocomplete="off"
                   :maxlength="panel.most_typed" :spellcheck="String(!field.numeric)"
                   :aria-invalid="String(refused(field))" :aria-describedby="id(field) + '-help'"
                   @input="type(field, $event.target.value)" @blur="typing = null">
            <p v-if="refused(field)" :id="id(field) + '-help'" class="message" role="alert">{{ field.refusal }}</p>
            <p v-else-if="field.help" :id="id(field) + '-help'">
              <b v-if="field.reading">Read as {{ field.reading }}.</b> {{ field.help }}
            </p>
          </template>
        </div>
      </fieldset>
    </form>

    <section class="outcome" ref="outcome" aria-label="The plan" :aria-busy="String(busy)">
      <div class="card" aria-live="polite">
        <template v-if="result">
          <strong data-figure="people">{{ headline }}</strong>
          <p v-if="result.invitations" data-invitations><b>Invite {{ result.invitations }}</b>, at your response rate.</p>
          <p data-finding>{{ result.finding }}</p>
          <p v-for="caveat in result.caveats" class="caveats" :class="{routine: caveat.routine}">{{ caveat.text }}</p>
        </template>
        <template v-else>
          <strong data-figure="people">No plan yet</strong>
          <p class="message" v-if="panel.refusal || messages.plan">{{ panel.refusal || messages.plan }}</p>
          <p v-if="wanted.length" data-wanted>It needs:
            <button v-for="field in wanted" @click="reach(field)">{{ field.label }}</button>
          </p>
          <p>Write a share as <b>2%</b> or <b>0.02</b> or <b>0,02</b> or <b>1/50</b>. The sizes follow as you type.</p>
          <p v-if="!Object.keys(typed).length"><button @click="send(panel.example)">Show an example</button></p>
        </template>
      </div>
      <template v-if="result">
        <figure class="card sizes">
          <figcaption><h2>People needed, by how you ask</h2></figcaption>
          <div v-for="row in result.designs" :key="row.name" :data-design="row.name" :class="{leads: row.leads}">
            <span>{{ row.title }}</span><b>{{ row.people }}</b>
            <i :style="{width: 100 * row.length + '%'}"></i>
            <small>{{ row.details }}</small>
          </div>
        </figure>
        <div class="card files">
          <h2>Download</h2>
          <button @click="save('plan')">Plan report</button>
          <p>With a paragraph each for your proposal and your ethics board.</p>
          <button @click="save('scenario')">Scenario</button>
          <p>These settings, as a file from which <b>noisegame plan</b> gives the same sizes.</p>
          <button :disabled="!!result.no_questionnaire" @click="save('questionnaire')">Questionnaire</button>
          <p data-questionnaire>{{ result.no_questionnaire ||
            'It adds the noise on each respondent’s device: for a web form, ODK or KoboToolbox.' }}</p>
          <p class="message" role="alert" v-if="messages.files && !busy">{{ messages.files }}</p>
        </div>
        <div class="card">
          <h2>What this assumes</h2>
          <ul><li v-for="note in result.notes">{{ note }}</li></ul>
        </div>
      </template>
    </section>

    <button class="glance" @click="result || !wanted.length ? $refs.outcome.scrollIntoView() : reach(wanted[0])">
      <b>{{ result ? headline : 'No plan yet' }}</b>
      <span>{{ result || !wanted.length ? 'See the plan' : 'It needs ' + wanted[0].label }}</span>
    </button>
  </main>
</template>

<script>
// What is typed stays in this tab, through a reload too, and the server never rewrites it.
module.exports = {
  props: ['panel', 'busy'],
  data: () => ({typed: JSON.parse(sessionStorage.getItem('noisegame-plan') || '{}'), typing: null}),
  computed: {
    result() { return this.panel.result; },
    messages() { return this.panel.messages; },
    headline() { return this.result.reached ? `${this.result.people} people` : 'Out of reach'; },
    fields() { return this.panel.sections.flatMap(([, fields]) => fields); },
    refusedNames() { return this.fields.filter(this.refused).map(field => field.name).join(); },
    wanted() { return this.fields.filter(field => field.refusal || this.panel.blank.includes(field.name)); },
  },
  mounted() { if (Object.keys(this.typed).length) this.send(this.typed); },
  watch: {
    refusedNames() {
      this.$nextTick(() => this.$el.querySelector('.entry:focus-within .message')?.scrollIntoView({block: 'nearest'}));
    },
    messages(now) { if (now.files && this.wanted.length) this.reach(this.wanted[0]); },
  },
  methods: {
    id(field) { return `plan-${field.name}`; },
    few(field) { return field.choices.length > 0 && field.choices.length < 4; },
    textOf(field) { return this.typed[field.name] ?? field.start; },
    // On the way to "20%", "2" is not yet a mistake.
    refused(field) { return !!field.refusal && this.typing !== field.name; },
    type(field, text) {
      clearTimeout(this.pause);
      this.typing = field.name;
      this.pause = setTimeout(() => { this.typing = null; }, 900);
      this.send({...this.typed, [field.name]: text});
    },
    send(typed) {
      this.typed = typed;
      sessionStorage.setItem('noisegame-plan', JSON.stringify(typed));
      this.$emit('request', {action: 'set', key: 'plan', value: typed});
    },
    reach(field) {
      const input = document.getElementById(this.id(field));
      input.focus({preventScroll: true});
      input.scrollIntoView({block: 'center'});
    },
    save(value) { this.$emit('request', {action: 'download', key: 'files', value}); },
  },
};
</script>
