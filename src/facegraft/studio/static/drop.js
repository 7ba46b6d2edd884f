// A place to drop or choose files. Each is sent as the body of one request.
const drops = new Set();

// A file that misses its place would be opened by the browser. It goes to a place of the open view
// that takes strays: one for each if they are all empty, else the first empty one, else the last.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (event.defaultPrevented || !event.dataTransfer.files.length) return;
  event.preventDefault();
  const files = [...event.dataTransfer.files];
  const shown = [...drops].filter((drop) => drop.strays && drop.$el.offsetParent);
  const free = shown.filter((drop) => !drop.held);
  if (free.length === files.length) free.forEach((drop, index) => drop.receive([files[index]]));
  else (free[0] ?? shown.at(-1))?.receive(files);
});

export default {
  template: `
    <div>
      <label class="drop" :class="{ over, held }" @dragover.prevent="over = true"
             @dragleave="over = false" @drop.prevent="dropped">
        <input type="file" :aria-label="name" :accept="accept" :multiple="multiple"
               @change="chosen">
        <q-icon :name="held ? 'check_circle' : 'upload'" />
        <span>
          <b>{{ held || prompt }}</b>
          <small v-if="held">Drop or choose another</small>
          <small v-else>or click to choose, up to {{ megabytes }} MB</small>
        </span>
      </label>
      <div v-if="request && share > 0 && share < 1" class="busy" role="status">
        <div>Uploading…</div>
        <q-btn flat dense no-caps color="primary" label="Cancel" @click="request.abort()" />
        <q-linear-progress rounded size="4px" :value="share" />
      </div>
    </div>`,
  props: {
    name: String,
    prompt: String,
    held: String,
    url: String,
    accept: String,
    multiple: Boolean,
    strays: Boolean,
    limit: Number,
  },
  emits: ["started", "received", "problem"],
  data: () => ({ over: false, request: null, share: 0 }),
  computed: {
    megabytes() {
      return (this.limit / 1e6).toLocaleString("en");
    },
  },
  mounted() {
    drops.add(this);
  },
  methods: {
    complain(sentence) {
      this.$emit("problem", { sentence });
    },
    dropped(event) {
      this.over = false;
      this.receive([...event.dataTransfer.files]);
    },
    chosen(event) {
      this.receive([...event.target.files]);
      event.target.value = ""; // So that the same file can be chosen again.
    },
    async receive(files) {
      if (!files.length) return;
      if (!this.multiple) this.request?.abort();
      this.$emit("started");
      try {
        if (files.length > 1 && !this.multiple) throw new Error("Drop one file here at a time.");
        const large = files.find((file) => file.size > this.limit);
        if (large) throw new Error(`${large.name}: is over the limit of ${this.megabytes} MB.`);
        const keys = [];
        for (const file of files) keys.push(await this.send(file));
        this.$emit("received", { keys });
        // Leaving now loses work, so the browser asks first, and then has the files deleted.
        window.onbeforeunload = (event) => event.preventDefault();
        window.onpagehide = (event) => event.persisted || navigator.sendBeacon(`${this.url}/close`);
      } catch (error) {
        this.complain(error.message);
      }
    },
    send(file) {
      const request = new XMLHttpRequest();
      const failure = `${file.name}: could not be stored; check that it is a file, that the`
        + " disk has room and that the studio is running.";
      this.request = request;
      this.share = 0;
      return new Promise((resolve, reject) => {
        request.upload.onprogress = (event) => (this.share = event.loaded / event.total);
        request.onabort = () => reject(new Error(""));
        request.onloadend = () => {
          this.request = null;
          if (request.status === 200) resolve(JSON.parse(request.response));
          else reject(new Error(failure));
        };
        request.open("POST", `${this.url}?${new URLSearchParams({ name: file.name })}`);
        request.send(file);
      });
    },
  },
};
