package opencl

var Patience = &patience
