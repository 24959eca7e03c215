package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/onionctl/onionctl/internal/standin"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"onionctl": main})
}

func TestScripts(t *testing.T) {
	standInDriver := standin.Build(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("STANDIN", standInDriver)
			env.Setenv("CUDA_VISIBLE_DEVICES", "") // the same output on a machine with a GPU
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "configured" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			_, err := os.Stat("/etc/onionctl/onionctl.yaml")
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exits,
			"mode":    hasMode,
			"onejson": isOneJSONObject,
			"capture": stdoutToVariable,
		},
	})
}

// exits CODE COMMAND... runs a command and demands that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit status %d, want %s", code, args[0])
	}
}

// mode OCTAL GLOB demands that some files match and that all have these permissions.
func hasMode(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[1]))
	if err != nil || len(paths) == 0 {
		ts.Fatalf("nothing matches %s", args[1])
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		ts.Check(err)
		if got := strconv.FormatUint(uint64(info.Mode().Perm()), 8); got != args[0] {
			ts.Fatalf("%s has mode %s, want %s", path, got, args[0])
		}
	}
}

// onejson demands that stdout is one JSON object and nothing else.
func isOneJSONObject(ts *testscript.TestScript, _ bool, _ []string) {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
}

// capture NAME puts the last stdout, trimmed, in a variable.
func stdoutToVariable(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}
