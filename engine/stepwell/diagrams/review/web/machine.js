// One edition of the machine, as index.py describes it. States and transitions go by their keys.

class Machine {
  constructor(index) {
    Object.assign(this, index);
    this.states = new Map(Object.entries(index.states));
    this.ways = new Map(Object.entries(index.ways));
  }

  // From the inside out, without the top.
  lineage(key) {
    return key !== "/" && this.states.has(key) ? [key, ...this.lineage(this.states.get(key).parent)] : [];
  }

  leaves(keys) {
    return keys.filter((key) => this.states.get(key)?.leaf);
  }

  paths(keys) {
    return this.leaves(keys).map((key) => this.states.get(key).path);
  }

  // Whether it is where its region starts.
  isAtRest(key) {
    const state = this.states.get(key);
    return !state || state.region || (state.rests && this.isAtRest(state.parent));
  }

  // The innermost of these that are not at rest.
  stirred(keys) {
    const moved = keys.filter((key) => !this.isAtRest(key));
    const around = new Set(moved.flatMap((key) => this.lineage(key).slice(1)));
    return moved.filter((key) => !around.has(key));
  }
}
