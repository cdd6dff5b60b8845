// One of several processes that race on a store. It makes each call that its parent sends.
import { openStore } from "../../dist/store/open.js";

let store;
const calls = {
  async open(options) {
    store = await openStore(options);
    return true;
  },
  createRun: (run) => store.createRun(run, () => "{}"),
  claim: (...args) => store.claim(...args),
  claimOnce: (...args) => store.claimOnce(...args),
  decide: (...args) => store.decide(...args),
  async count(times) {
    for (let done = 0; done < times; ) {
      const seen = await store.documents.get("race", "count");
      if (await store.documents.swap("race", "count", seen, { count: (seen?.count ?? 0) + 1 })) done++;
    }
  },
};

process.on("message", ([name, ...args]) => {
  calls[name](...args).then(
    (value) => process.send({ value }),
    (error) => process.send({ error: error.message }),
  );
});
process.on("disconnect", () => store?.close());
// Loading the driver first lets every process reach the empty store at the same moment.
await import(`../../dist/store/${process.argv[2]}.js`);
process.send({});
