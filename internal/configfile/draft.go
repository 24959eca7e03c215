package configfile

import "github.com/spf13/pflag"

const draftFlag = "draft"

// AddDraftFlag lets a command that changes nothing try a file before it is in place. With -c the
// draft would be another configuration: its path names the owner of the block, and anchors relative paths.
func AddDraftFlag(flags *pflag.FlagSet) {
	flags.String(draftFlag, "", "read this `FILE` as if it had replaced the configuration")
}

// source returns the file that holds the text of the configuration at path.
func source(path string, flags *pflag.FlagSet) string {
	if flags != nil && flags.Changed(draftFlag) {
		return flags.Lookup(draftFlag).Value.String()
	}
	return path
}
