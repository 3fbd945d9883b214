defaults: [beyond_peers, _self_]

scenario: [stream]
dataset: [newsgroups_rec_sci, newsgroups_sci_talk, newsgroups_rec_talk, electricity]
