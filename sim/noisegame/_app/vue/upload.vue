<template>
  <dialog class="upload card" aria-labelledby="upload-title" @close="$emit('close')">
    <h2 id="upload-title">Try your own table</h2>
    <p>
      A row for each person, as CSV, Excel, Parquet, Stata or SPSS, up to
      {{ fixed.max_bytes / 1e6 }} MB. It stays in the server’s memory, and no other visitor sees it.
    </p>
    <input type="file" aria-label="Table" :accept="fixed.suffixes.join(',')"
           @click="$event.target.value = ''" @change="choose($event.target.files[0])">
    <label class="keys" v-if="file">Reading keys
      <input type="text" v-model="keys" @change="choose(file)"
             placeholder='if needed: encoding = "cp1252", missing_codes = [-99]'>
    </label>
    <p class="message" role="alert" v-if="message">{{ message }}</p>
    <template v-if="table">
      <h3>{{ table.summary }}</h3>
      <label class="keys">The answer that people blur
        <select :value="table.answer" @change="ask('answer', {value: $event.target.value})">
          <option v-for="name in table.answers" :key="name" :value="name">{{ name }}</option>
        </select>
      </label>
      <fieldset>
        <legend>
          The features that explain it
          <button @click="features = [...table.suggested]">Suggested</button>
          <button @click="features = []">None</button>
        </legend>
        <label v-for="[name, reason] in table.columns" :key="name" :class="{wide: reason}">
          <input type="checkbox" :value="name" v-model="features">{{ name }}
          <small v-if="reason">{{ reason }}</small>
        </label>
      </fieldset>
    </template>
    <footer>
      <span v-if="awaited">Working…</span>
      <button @click="$el.close()">Close</button>
      <button class="primary" :disabled="!table || !!awaited"
              @click="ask('use', {value: features})">Use this table</button>
    </footer>
  </dialog>
</template>

<script>
module.exports = {
  props: ['panel', 'fixed'],
  data: () => ({file: null, keys: '', features: [], refusal: '', awaited: null}),
  computed: {
    table() { return this.refusal || this.awaited === 'upload' ? null : this.panel.upload; },
    message() { return this.refusal || (!this.awaited && (this.panel.messages || {}).upload); },
  },
  mounted() {
    this.$el.showModal();
    this.features = this.table ? [...this.table.suggested] : [];
  },
  watch: {
    'panel.answered'() {
      const done = this.awaited;
      this.awaited = null;
      if (done === 'use' && !this.message) this.$el.close();
      else if (done !== 'use' && this.table) this.features = [...this.table.suggested];
    },
  },
  methods: {
    ask(action, details) {
      this.awaited = action;
      this.$emit('ask', {action, key: 'upload', ...details});
    },
    choose(file) {
      if (!file) return;
      this.file = file;
      this.refusal = file.size > this.fixed.max_bytes ? this.fixed.too_large : '';
      if (this.refusal) return;
      const reader = new FileReader();
      reader.onerror = () => { this.refusal = `${file.name} cannot be read. Choose it again.`; };
      reader.onload = () => {
        const content = file.size ? reader.result.split(',').pop() : '';
        this.ask('upload', {name: file.name, keys: this.keys, content});
      };
      reader.readAsDataURL(file);
    },
  },
};
</script>
