defaults: [beyond_ablation, _self_]

scenario: [stream]
dataset: [newsgroups_rec_talk, sea_linear, waves]
