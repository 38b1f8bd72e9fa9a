package textfile

import "strings"

// formulaStarts are the characters with which a spreadsheet takes text for a formula.
const formulaStarts = "=+-@\t\r"

// Guard puts an apostrophe before text that a spreadsheet would run.
func Guard(text string) string {
	if text != "" && strings.IndexByte(formulaStarts, text[0]) >= 0 {
		return "'" + text
	}
	return text
}

// Unguard undoes Guard.
func Unguard(cell string) string {
	if text, ok := strings.CutPrefix(cell, "'"); ok && Guard(text) == cell {
		return text
	}
	return cell
}
