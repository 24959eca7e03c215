package configfile

import "strings"

const maxTypos = 2

// nearest returns the known word that text could be a typo of, or "".
func nearest(text string, known []string) string {
	best, fewest := "", maxTypos+1
	for _, word := range known {
		if len(text) > len(word)+maxTypos {
			continue
		}
		if typos := editDistance(strings.ToLower(text), strings.ToLower(word)); typos < fewest && typos < len(word)-1 {
			best, fewest = word, typos
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
