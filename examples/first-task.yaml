goal: Explain to a new colleague what a message queue is.
checks:
  - { type: contains, values: [producer, consumer, "for example"], ignoreCase: true }
  - { type: words, min: 20, max: 90 }
  - { type: no_placeholders }
maxRevisions: 5
