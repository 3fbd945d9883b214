# §4.2: a region for each rule against one region from a forest. RIPPER is slow, so the profile is reduced.
protocol: chunks
profile: quick
repetitions: 1
scenario: [stream]
dataset: [mnist_appear, mnist_switch, mnist_merge, mnist_flip, newsgroups_rec_sci, newsgroups_sci_talk, newsgroups_rec_talk, sea_linear, sea_multiplicative, hyperplane]
method: [patching, patching_rules, patching_tree, patching_clusters]
