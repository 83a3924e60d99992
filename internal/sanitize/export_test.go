package sanitize

var MayLoop = mayLoop
