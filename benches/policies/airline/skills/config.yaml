lint:
  rules:
    too-many-steps: "off"   # each rule has a step of its own, so that a refusal can name it
