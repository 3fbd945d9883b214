set: {}
