defaults: [comparing_judge, _self_]

jobs: [monitor]
