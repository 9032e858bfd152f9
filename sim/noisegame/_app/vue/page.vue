<template>
  <div class="ng" :data-busy="String(busy)" :data-playing="String(playing)"
       :data-answered="panel.answered">
    <header>
      <span class="brand">noisegame</span>
      <nav>
        <a v-for="[name, title] in fixed.pages" :key="name" :href="'/' + name"
           :aria-current="name === panel.page ? 'page' : null"
           @click.prevent="restart({action: 'page', value: name})">{{ title }}</a>
      </nav>
      <template v-if="!planning">
        <button @click="dialog = 'guide'">How it works</button>
        <button @click="dialog = 'upload'">Upload a table</button>
        <button @click="dialog = 'downloads'">Download</button>
      </template>
      <button v-if="invitations.length" @click="dialog = 'invite'">Invite</button>
      <div class="working" v-if="busy" role="progressbar" aria-label="Working"></div>
    </header>

    <ng-planner v-if="planning" :panel="panel" :busy="busy" @request="request"></ng-planner>
    <main v-else-if="view.figures" :class="[view.page, {stale}]" :aria-busy="String(stale)">
      <section class="lead">
        <div class="lessons" role="group" aria-label="Lessons">
          <button v-for="[name, title] in panel.lessons" :key="name"
                  :aria-pressed="String(name === panel.scenario)"
                  @click="set('scenario', name)">{{ title }}</button>
        </div>
        <h1 data-sentence>{{ view.sentence }}</h1>
        <p data-advice v-if="panel.advice">{{ panel.advice }}</p>
        <p data-effect class="effect" v-if="view.effect">{{ view.effect }}</p>
        <p class="remark" v-if="view.remark">{{ view.remark }}</p>
        <div class="caveats" :class="{ routine: view.caveats[0].routine }" role="status" v-if="view.caveats.length">
          <p>{{ view.caveats[0].text }}</p>
          <details v-if="view.caveats.length > 1">
            <summary>{{ view.caveats.length - 1 }} more</summary>
            <p v-for="caveat in view.caveats.slice(1)" :class="{ routine: caveat.routine }">{{ caveat.text }}</p>
          </details>
        </div>
      </section>
      <section class="figures">
        <div class="card" v-for="figure in view.figures" :key="figure.name">
          <span>{{ figure.label }}</span>
          <strong :data-figure="figure.name">{{ stale && !dragging ? '…' : figure.value }}</strong>
          <small :data-note="figure.name">{{ figure.note }}</small>
        </div>
      </section>
      <section class="picture card">
        <label class="feature" v-if="view.features.length > 1">Look along
          <select :value="view.feature" @change="request({action: 'feature', value: $event.target.value})">
            <option v-for="[name, text] in view.features" :value="name">{{ text }}</option>
          </select>
        </label>
        <ng-chart v-for="chart in view.main" :key="chart.name" :chart="chart"></ng-chart>
      </section>
      <section class="side">
        <component v-for="chart in view.side" :key="chart.name" class="card"
                   :is="chart.rows ? 'ng-bars' : 'ng-chart'" :chart="chart"></component>
        <div class="introduction card" v-if="introducing && view.page === 'regression'">
          <h2>How the game works</h2>
          <button class="close" aria-label="Close the guide" @click="introducing = false">×</button>
          <ng-guide page="regression"></ng-guide>
        </div>
      </section>
    </main>
    <main v-else><h1>Starting…</h1></main>

    <aside v-if="!planning">
      <div class="playback">
        <button class="default" title="Key: P" :disabled="finished" @click="toggle">
          <svg viewBox="0 0 10 10" aria-hidden="true">
            <path :d="running ? 'M1 0h3v10H1zM6 0h3v10H6z' : 'M1 0l9 5l-9 5z'"/>
          </svg>{{ running ? 'Pause' : 'Play' }}
        </button>
        <button title="Key: S, or Page Down" @click="step">Step</button>
        <button title="Key: R" @click="reset">Reset</button>
        <p class="message" role="alert" v-if="messages.play">{{ messages.play }}</p>
      </div>
      <component v-for="[group, controls] in panel.groups" :key="panel.page + group"
                 :is="group ? 'details' : 'div'" class="group">
        <summary v-if="group">{{ group }}</summary>
        <ng-control v-for="control in controls" :key="control.key" :control="control"
                    :message="messages[control.key]" @set="set" @unsent="unsent = $event"></ng-control>
      </component>
    </aside>

    <ng-dialog v-if="lost" key="lost" title="The server cannot be reached" @close="lost = false">
      <p role="alert">If it was stopped, start <b>noisegame serve</b> again, and reload this page.</p>
    </ng-dialog>
    <ng-dialog v-else-if="dialog" :key="dialog" :title="titles[dialog]" @close="dialog = null">
      <ng-guide v-if="dialog === 'guide'" :page="panel.page" :groups="panel.groups"></ng-guide>
      <ng-invite v-else-if="dialog === 'invite'" :invitations="invitations"></ng-invite>
      <component v-else :is="'ng-' + dialog" :panel="panel" :fixed="fixed" :busy="busy"
                 :message="busy ? '' : messages[dialog]"
                 @request="request({key: dialog, ...$event})" @done="dialog = null"></component>
    </ng-dialog>
  </div>
</template>

<script>
// Requests are numbered, and the server says which it has answered last.
module.exports = {
  data: () => ({
    asked: 0, restarted: 0, dragging: false, unsent: false, pausing: false, lost: false,
    introducing: true, dialog: null,
    titles: {guide: 'How it works', upload: 'Try your own table', downloads: 'Download', invite: 'Scan or type to join'},
  }),
  computed: {
    messages() { return this.panel.messages || {}; },
    planning() { return this.panel.page === 'plan'; },
    running() { return this.playing && !this.pausing; },  // Pause does not wait for the server
    finished() { return this.view.finished && !this.busy; },
    busy() { return !(this.panel.answered >= this.asked); },
    stale() { return this.unsent || this.panel.answered < this.restarted; },
  },
  mounted() {
    this.name();
    addEventListener('keydown', this.press);
    // Solara says goodbye on beforeunload, which phones never fire.
    addEventListener('pagehide', () => dispatchEvent(new Event('beforeunload')));
  },
  destroyed() { removeEventListener('keydown', this.press); },
  watch: {
    'panel.page'() { this.name(); },
    'panel.scenario'() { this.$el.querySelector('aside')?.scrollTo(0, 0); },  // to its own controls
    'view.round'(now) { if (now && this.view.page === 'regression') this.introducing = false; },
    '$root.connectionStatus'(status) { this.lost = status !== 'connected'; },  // Solara's
    playing() { this.pausing = false; },
  },
  methods: {
    request(details) {
      this.asked = Math.max(this.asked, this.panel.answered || 0) + 1;
      this.ask({...details, number: this.asked});
    },
    restart(details, dragging = false) {
      this.request(details);
      Object.assign(this, {restarted: this.asked, dragging});
    },
    set(key, value, dragging) { this.restart({action: 'set', key, value}, dragging); },
    step() { this.request({action: 'step'}); },
    reset() { this.restart({action: 'reset'}); },
    toggle() {
      if (this.finished) return;
      this.pausing = this.running;
      this.ask({action: this.pausing ? 'pause' : 'play'});
    },
    press(event) {
      // A clicker's other button sends Page Up, which would move the menu or slider last used.
      const keys = {p: this.toggle, s: this.step, pagedown: this.step, r: this.reset, pageup() {}};
      const act = keys[event.key.toLowerCase()];
      if (!act || this.planning || this.dialog || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (event.target.matches('input[type="text"]')) event.target.blur();  // sends a typed seed
      if (!event.repeat) act();
    },
    name() {
      const page = this.fixed.pages.find(([name]) => name === this.panel.page);
      if (!page) return;
      document.title = `${page[1]} · noisegame`;
      history.replaceState(history.state, '', `/${page[0]}`);
    },
    jupyter_save(name, buffers) {
      const link = document.createElement('a');
      link.href = URL.createObjectURL(new Blob(buffers, {type: 'application/octet-stream'}));
      link.download = name;
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60000);
    },
  },
};
</script>
