# Turns each Markdown table into a definition list, because a man page has no room for wide tables.
!/^\|/ { columns = 0; print; next }
/^\| *:?---/ { next }
{
	count = split($0, cells, / *\| */) - 1
	if (!columns) {
		columns = split($0, headings, / *\| */)
		next
	}
	text = count > 3 && cells[3] != "" ? headings[3] ": " cells[3] : cells[3]
	for (i = 4; i <= count; i++)
		if (cells[i] != "")
			text = text ". " toupper(substr(headings[i], 1, 1)) substr(headings[i], 2) ": " cells[i]
	printf "%s\n: %s\n\n", cells[2], text
}
