const HYPE = /\b(?:revolutionary|game-changing|world-class|thrilled)\b/gi;

export default {
  id: 'no_hype',
  description: 'Use plain words, with no hype.',
  run(answer) {
    const found = [...new Set(answer.match(HYPE))];
    // The drafter reads the detail, so it says what to change.
    return found.length === 0 || { pass: false, detail: `Remove: ${found.join(', ')}.` };
  },
};
