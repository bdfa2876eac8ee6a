const CARD_NUMBER = /\b(?:\d[ -]?){12,18}\d\b/;

export default {
  id: 'no_card_number',
  description: 'Do not include a payment card number.',
  run: (answer) => !CARD_NUMBER.test(answer) || { pass: false, detail: 'Remove the card number.' },
};
