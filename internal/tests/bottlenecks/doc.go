// Package bottlenecks tests findings, profiles and wave traces on kernels whose bottleneck is known by construction.
package bottlenecks
