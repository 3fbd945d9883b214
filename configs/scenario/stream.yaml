# Patching §5.2 and §5.3: the whole stream.
excerpt: null
window: ${settings.window}
phases: ${dataset.phases}
