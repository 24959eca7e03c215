package main

import (
	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/size"
	"github.com/onionctl/onionctl/search"
)

// addEngineFlags adds the flags that choose local hardware, and returns the options that they fill.
func addEngineFlags(cmd *cobra.Command, out *output) *search.Options {
	options := &search.Options{Log: out.log, Progress: out.progress}
	flags := cmd.Flags()
	flags.StringVar(&options.Engine, "engine", "auto", "auto, cpu, cuda (never falls back), or none (workers only)")
	flags.IntVar(&options.Threads, "threads", 0, "threads of the CPU engine (default: every core)")
	flags.IntSliceVar(&options.Devices, "devices", nil, "GPUs to use, by number, as in 0,2 (default: all)")
	flags.Var((*size.Bytes)(&options.GPUMemory), "gpu-memory", "the most memory to allocate on each GPU, as in 256MiB")
	_ = cmd.RegisterFlagCompletionFunc("engine", // fails only for a missing flag
		cobra.FixedCompletions([]string{"auto", "cpu", "cuda", "none"}, cobra.ShellCompDirectiveNoFileComp))
	return options
}

// addWorkerFlags adds the flags that bring in other machines.
func addWorkerFlags(cmd *cobra.Command, options *search.Options) {
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Workers, "worker", nil, "also search through this `COMMAND`, as in 'ssh gpu1 onionctl worker'; repeatable")
	flags.StringVar(&options.WorkerUser, "worker-user", "", "run the worker commands as this `USER`")
	flags.DurationVar(&options.WorkerWait, "worker-wait", 0, "how long a worker may take to start while nothing else searches (default 2m)")
}

func addTimeoutFlag(cmd *cobra.Command, options *search.Options) {
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 0, "give up after this long, as in 90m, with exit status 75")
}
