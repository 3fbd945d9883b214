protocol: plane
scenario: [stream]
method: [patching_rules]
