themes:
  kind: tag
  column: How was your stay?
  labels: themes.yaml
  sentiment: true
  wide: true
trip:
  column: What was the reason for your trip?
  labels: [business, holiday, visiting family]
