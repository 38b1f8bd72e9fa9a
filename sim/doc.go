// Package sim is gfxsim's timeline: integer time and units, an ordered event
// engine on Akita, reservable resources, and the records that observers receive.
package sim
