const TRIMMINGS = {
  'quotation marks': /["“”]/,
  'a greeting': /^\W*(?:dear|hi|hello|hey)\b/i,
  'a second line': /\n/,
};

export default {
  id: 'bare_notice',
  description: 'Write the notice alone, on one line, with no quotation marks and no greeting.',
  run(answer) {
    const found = Object.keys(TRIMMINGS).filter((name) => TRIMMINGS[name].test(answer.trim()));
    return found.length === 0 || { pass: false, detail: `It has ${found.join(' and ')}.` };
  },
};
