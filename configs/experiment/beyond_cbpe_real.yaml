defaults: [beyond_cbpe, _self_]
dataset: [wdbc, {from: voc2012, source: {stand_in: resnet50}}, outdoor, celeba]
query: [random, uncertainty]
