# A reply that is already written, and that breaks the policy twice.
family: support
goal: Answer this customer.
input: The mug that I ordered came in pieces. What now?
draft: >-
  I am sorry about the mug. Please post the pieces back to us, and once they are here we will send
  a new one. It will be with you by Thursday at the latest.
maxRevisions: 0
