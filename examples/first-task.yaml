goal: Write a short notice telling users that Acme Notes 2.0 is out.
input: |
  New in 2.0: offline mode, dark theme.
  Questions go to help@acme.example.
criteria:
  - Claims nothing that the input does not say
checks:
  - { type: contains, values: [offline mode, dark theme, help@acme.example], ignoreCase: true }
  - { type: words, min: 15, max: 80 }
  - { type: no_placeholders }
maxRevisions: 4
