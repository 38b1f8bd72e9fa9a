// Package report turns the records of a simulation into a run directory: CSV
// tables in rocprofv3's columns, a Perfetto timeline and run.json.
//
// A [Writer] streams records to disk, so its memory does not grow with the
// length of a run. Every file but run.json depends on the records alone.
package report
