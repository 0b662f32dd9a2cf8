"""All that runs a network or asks a service: encoders, teachers and the corpus."""
