topic:
  column: [Subject, Description]
  labels: ../labels.yaml
urgency:
  column: Description
  question: How soon does this need an answer?
  labels: [urgent, not urgent]
