<template>
  <section class="upload" :class="{filled: form}">
    <p v-if="!form">
      A row for each person, as CSV, Excel, Parquet, Stata, SPSS or SAS, up to
      {{ fixed.max_bytes / 1e6 }} MB. No other visitor sees it.
    </p>
    <input type="file" aria-label="Table" :accept="fixed.suffixes.join(',')"
           @click="$event.target.value = ''" @change="choose($event.target.files[0])">
    <template v-if="form">
      <h3>{{ form.summary }}</h3>
      <template v-if="form.columns">
        <label class="field">The sensitive answer
          <select v-model="form.answer" :disabled="form.typed" @change="edit('answer')">
            <optgroup v-for="[label, names] in form.answers" v-if="names.length" :label="label">
              <option v-for="name in names" :key="name" :value="name">{{ name }}</option>
            </optgroup>
          </select>
        </label>
        <fieldset v-if="form.offered" :disabled="form.typed">
          <legend>
            The features that explain it
            <button @click="edit('features', [])">None</button>
          </legend>
          <label v-for="[name, reason] in form.offered" :key="name" :class="{wide: reason}">
            <input type="checkbox" :value="name" v-model="form.features" @change="edit('features')">{{ name }}
            <small v-if="reason">{{ reason }}</small>
          </label>
        </fieldset>
        <label class="field">Formula
          <input type="text" spellcheck="false" :value="text('formula', form.formula)" v-on="typingIn('formula')">
          <small>{{ form.typed ? 'Clear it to pick from the columns again.' : 'Or type your own, such as y ~ age * C(region) + I(age**2)' }}</small>
        </label>
        <div class="read" v-if="form.read">
          <table aria-label="The columns as they were read">
            <tr v-for="[name, words, use] in form.read" :key="name">
              <th>{{ name }}</th>
              <td>{{ words }}</td>
              <td v-if="!form.typed && [form.answer, ...form.features].includes(name)">
                <select :aria-label="'Use ' + name" :value="use" @change="edit('use', [name, $event.target.value])">
                  <option v-for="[value, text] in fixed.uses" :value="value">{{ text }}</option>
                </select>
              </td>
            </tr>
          </table>
        </div>
        <p class="caveats" :class="{ routine }" v-for="{ text, routine } in form.warnings">{{ text }}</p>
        <details v-for="[title, roles] in fixed.roles">
          <summary>{{ title }} <small>{{ roles.map(([key]) => form.roles[key]).filter(Boolean).join(', ') }}</small></summary>
          <label class="field" v-for="[key, label, hint] in roles">{{ label }}
            <input type="text" list="columns" :placeholder="hint" :value="text(key, form.roles[key])"
                   v-on="typingIn(key)">
          </label>
        </details>
        <datalist id="columns"><option v-for="name in form.columns" :value="name"></option></datalist>
      </template>
      <label class="field">Reading keys
        <input type="text" spellcheck="false" :value="text('keys', form.keys)" v-on="typingIn('keys')"
               placeholder='if needed: encoding = "cp1252", missing_codes = [-99]'>
      </label>
    </template>
    <footer>
      <div class="problem" v-if="problem">
        <p class="message" role="alert">{{ problem }}</p>
        <button v-for="(label, index) in form ? form.cures : []" :disabled="busy"
                @click="edit('cure', index)">{{ label }}</button>
      </div>
      <span v-if="busy" role="status">Working…</span>
      <button v-if="form && form.blurred" @click="send('fit')">Fit report</button>
      <button class="default" :disabled="!form" @click="send('use')">Use this table</button>
    </footer>
  </section>
</template>

<script>
// The server holds the form. This copy shows a change until the server has answered it.
module.exports = {
  props: ['panel', 'fixed', 'busy', 'message'],
  data: () => ({form: null, refusal: '', sent: null, draft: null}),
  computed: {
    problem() { return this.refusal || this.form?.problem || (this.sent && this.message); },
  },
  watch: {
    busy: {
      immediate: true,
      handler(busy) {
        if (busy) return;
        this.form = JSON.parse(JSON.stringify(this.panel.upload));
        if (this.sent === 'use' && !this.message) this.$emit('done');
      },
    },
  },
  methods: {
    send(action, details) {
      this.sent = action;
      this.$emit('request', {action, ...details});
    },
    // What is being typed outlives the server's answer to the field before.
    text(field, held) { return this.draft?.field === field ? this.draft.text : held; },
    typingIn(field) {
      return {
        input: event => { this.draft = {field, text: event.target.value}; },
        blur: () => { this.draft = null; },
        change: ({target: {value}}) => {
          (field in this.form.roles ? this.form.roles : this.form)[field] = value;
          this.draft = null;
          this.edit(field, value);
        },
      };
    },
    edit(field, value = this.form[field]) { this.send('edit', {field, value}); },
    choose(file) {
      if (!file) return;
      this.form = null;
      this.refusal = file.size > this.fixed.max_bytes ? this.fixed.too_large : '';
      if (this.refusal) return;
      const reader = new FileReader();
      reader.onerror = () => { this.refusal = `${file.name} cannot be read. Choose it again.`; };
      reader.onload = () => {
        this.send('upload', {name: file.name, content: file.size ? reader.result.split(',').pop() : ''});
      };
      reader.readAsDataURL(file);
    },
  },
};
</script>
