defaults: [beyond_fresh_splits, _self_]

# Without VGG19, ResNet-50 stands in here: the recorded runs would take about two CPU hours on VGG16.
dataset:
  - wdbc
  - {from: caltech101, source: {stand_in: resnet50}}
  - {from: voc2012, source: {stand_in: resnet50}}
  - outdoor
  - celeba
query: [random, uncertainty]
