# §4.2: a region for each rule against one region from a forest. RIPPER is slow, so the profile is reduced.
protocol: chunks
profile: quick
scenario: [stream]
dataset: [mnist_appear, mnist_switch, mnist_merge, newsgroups_rec_sci, newsgroups_sci_talk, newsgroups_rec_talk, sea_linear, sea_multiplicative]
method: [patching, patching_rules]
