<template>
  <div class="ng" :data-busy="String(busy)" :data-playing="String(playing)"
       :data-answered="panel.answered">
    <header>
      <span class="brand">noisegame</span>
      <nav>
        <a v-for="[name, title] in fixed.pages" :key="name" :href="'/' + name"
           :aria-current="name === panel.page ? 'page' : null"
           @click.prevent="ask({action: 'page', value: name})">{{ title }}</a>
      </nav>
      <button v-if="panel.page === 'regression'" :aria-expanded="String(guiding)"
              @click="guiding = !guiding">How it works</button>
      <button @click="uploading = true">Upload a table</button>
      <button title="These settings, as a file for noisegame run"
              @click="ask({action: 'scenario'})">Download scenario</button>
      <button title="The rounds so far, as CSV"
              @click="ask({action: 'history'})">Download history</button>
      <div class="working" v-if="busy" role="progressbar" aria-label="Working"></div>
    </header>

    <aside>
      <div class="playback">
        <button class="primary" title="Key: P" @click="toggle">
          <svg viewBox="0 0 10 10" aria-hidden="true">
            <path :d="running ? 'M1 0h3v10H1zM6 0h3v10H6z' : 'M1 0l9 5l-9 5z'"/>
          </svg>{{ running ? 'Pause' : 'Play' }}
        </button>
        <button title="Key: S, or Page Down" @click="step">Step</button>
        <button title="Key: R" @click="reset">Reset</button>
      </div>
      <p class="message" role="alert" v-if="messages.play">{{ messages.play }}</p>
      <ng-control v-for="control in controls(false)" :key="panel.page + control.key"
                  :control="control" :message="messages[control.key]" @set="set"></ng-control>
      <details v-if="controls(true).length">
        <summary>More controls</summary>
        <ng-control v-for="control in controls(true)" :key="panel.page + control.key"
                    :control="control" :message="messages[control.key]" @set="set"></ng-control>
      </details>
      <ng-guide v-if="panel.page === 'market'" page="market"></ng-guide>
    </aside>

    <main v-if="view.figures" :class="view.page">
      <section class="headline">
        <h1 data-sentence>{{ view.sentence }}</h1>
        <div class="lessons">
          <button v-for="[name, title] in panel.lessons" :key="name"
                  :aria-pressed="String(name === panel.scenario)"
                  @click="set('scenario', name)">{{ title }}</button>
          <p data-advice :class="{effect: panel.effect}">{{ panel.effect || panel.advice }}</p>
        </div>
        <div class="caveats" role="status" v-if="view.caveats.length">
          <span v-for="caveat in view.caveats">{{ caveat }} </span>
        </div>
      </section>
      <section class="figures">
        <div class="card" v-for="figure in view.figures" :key="figure.name">
          <span>{{ figure.label }}</span>
          <strong :data-figure="figure.name">{{ figure.value }}</strong>
          <small :data-note="figure.name" :title="figure.note">{{ figure.note }}</small>
        </div>
      </section>
      <section class="picture card">
        <label class="feature" v-if="view.features.length > 1">Look along
          <select :value="view.feature" @change="ask({action: 'feature', value: $event.target.value})">
            <option v-for="[name, text] in view.features" :value="name">{{ text }}</option>
          </select>
        </label>
        <ng-chart v-for="chart in view.main" :key="chart.name" :chart="chart"></ng-chart>
      </section>
      <section class="side">
        <component v-for="chart in view.side" :key="chart.name" class="card"
                   :is="chart.rows ? 'ng-bars' : 'ng-chart'" :chart="chart"></component>
        <ng-guide v-if="guiding && view.page === 'regression'" @close="guiding = false"></ng-guide>
      </section>
    </main>
    <main v-else><h1>Solving the game…</h1></main>

    <ng-upload v-if="uploading" :panel="panel" :fixed="fixed"
               @ask="ask" @close="uploading = false"></ng-upload>
  </div>
</template>

<script>
module.exports = {
  data: () => ({uploading: false, guiding: true, pausing: false}),
  computed: {
    messages() { return this.panel.messages || {}; },
    running() { return this.playing && !this.pausing; },  // Pause does not wait for the server
  },
  mounted() {
    this.name();
    addEventListener('keydown', this.press);
  },
  destroyed() { removeEventListener('keydown', this.press); },
  watch: {
    'panel.page'() { this.name(); },
    'view.round'(now, before) {
      if (now && !before && this.view.page === 'regression') this.guiding = false;
    },
    playing() { this.pausing = false; },
  },
  methods: {
    controls(folded) { return (this.panel.controls || []).filter(each => each.folded === folded); },
    toggle() {
      this.pausing = this.running;
      this.ask({action: this.pausing ? 'pause' : 'play'});
    },
    step() { this.ask({action: 'step'}); },
    reset() { this.ask({action: 'reset'}); },
    press(event) {
      const act = {p: this.toggle, s: this.step, pagedown: this.step, r: this.reset}[event.key.toLowerCase()];
      const typing = this.uploading || event.target.matches('select, input[type="text"]');
      if (!act || typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    },
    set(key, value) { this.ask({action: 'set', key, value}); },
    name() {
      const page = this.fixed.pages.find(([name]) => name === this.panel.page);
      if (!page) return;
      document.title = `${page[1]} · noisegame`;
      history.replaceState(history.state, '', `/${page[0]}`);
    },
    jupyter_save(name, text) {
      const link = document.createElement('a');
      link.href = URL.createObjectURL(new Blob([text], {type: 'application/octet-stream'}));
      link.download = name;
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60000);
    },
  },
};
</script>
