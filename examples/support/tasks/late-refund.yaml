goal: Answer this customer.
input: My kettle arrived 45 days ago and I have hardly used it. Can I have my money back?
checks:
  - { type: contains, values: [store credit], ignoreCase: true }
