/* The patterns by which we know the lines of a block. */
#ifndef CUDALOG_INPUT_SHAPES_H
#define CUDALOG_INPUT_SHAPES_H

// clang-format off

/* A line that has neither one of these nor the runtime's words opens no block. They are parts of
 * the shapes below, of the launchers' lines, and of the vocabulary. Every line meets this pattern,
 * so it looks only at capitals and at the starts of words. */
#define MAY_OPEN \
    "(?=[A-Z_])(?:Error\\b(?!:? ?\\d+\\.\\d)|ERROR|Exception|Traceback|File \"|Cell In|Interrupt|" \
    "Assert|ASSERT|Fatal|FATAL|CRITICAL|Check failed|[EF]\\d{4,8} \\d|Root Cause|Failures:|ABORT|" \
    "EXIT C|Aborted|Killed|Seg[mf]|Bus e|Illegal |Floating p|WorkNCCL|Operation timed|NVRM|" \
    "Failed to |Could not |Cannot |Unable to |E:\\w|SIG[ABFIS]|NVIDIA-SMI h|" \
    "Xid|_STATUS_|_ERROR_|CUFFT_|OutOfRes|OOM when|Out of memory|NVIDIA driver|No CUDA|" \
    "(?<!  )Terminated$|Kernel crashed|KernelRestarter|CUDA capability sm|(?<=\\={9} )|(?<=\\[)E[] ]|" \
    "Unhandled exc|No devices were|Main process exited|Exit Code:|Process name: \\[|Abort\\(|FAILED  \\]|" \
    "(?:CUDA|Cuda|DNN|BLAS|NCCL) (?:\\w+ )?(?:[Ee]rror|fail))|" \
    "\\b(?=[a-z])(?:e(?:rror(?:[]:!](?! ?\\d+\\.\\d)| \\d{3}:| while )|nqueued|" \
    "xit(?:s with|ed with| ?code))|c(?:udaError|uda (?:\\w+ )?error|uda\\w+ returned|oredump:)|" \
    "f(?:atal|orked|ailed collective)|t(?:erminate(?: c|d by)|ime +: )|assert|panic|" \
    "n(?:ccl[UISR]|oticed that)|d(?:ied(?: from|\\.)|ouble free)|s(?:run: |egm|tack sm)|" \
    "job killed|out of (?:GPU|CUDA|device|video) |zsh: |(?:what|free|malloc)\\(\\))"

#define HEADING "(?<quoted>traceback : )?Traceback \\(most recent call last\\)"
#define CHAINING "The above exception was the direct cause|During handling of the above exception"

/* Web pages, syslog and Python's repr put a whole traceback on one line. */
#define FLAT "most recent call last\\):.{1,8}File \""
#define FLATS_BREAK \
    "(?:\\\\n|#012| ){1,9}+(?=File \"|[\\w.]{1,200}(?:Error|Exception): )|\\\\n|#012"

/* Python's; IPython's and pytest's; an old IPython's, whose line has an arrow; and rich's. */
#define FRAME \
    "(?|File \"(?<file>[^\"]+)\", line (?<line>\\d{1,9}),?(?: in (?<function>\\S+))?" \
    "|^(?:File |Input )?(?<file>Cell In ?\\[\\d+\\]|In \\[\\d+\\]|[^ :]+\\.py)" \
    "(?:, line |:)(?<line>\\d{1,9})(?:[,:] in (?<function>[^ (]+)|$)" \
    "|^(?<file><ipython-input[^>]*>|/\\S+\\.py)(?<line>) in (?<function>[^ (]+)" \
    "|^\xe2\x94\x82 (?<file>[^ :]+):(?<line>\\d{1,9}) in (?<function>\\S+))"
/* Not one of the numbered lines about it, a mark under it, or the count of a recursion. */
#define SOURCE_LINE "^\\s+(?!\\d+(?: |$)|[\\s^~]|\\[Previous line)"
#define ARROW "^-+> +(?<line>\\d{1,9}) "
#define COLLECTIVES_FRAME "^#\\d+ (?<function>\\S+) from (?<file>\\S+):(?<line>\\d{1,9})$"

/* A traceback that was caught begins at the function that caught it. */
#define OUTERMOST "^(?:<module>|<cell|_run_module_as_main$|_bootstrap$)"

/* After frames, any name will do. With none, the name must say what it is. */
#define EXCEPTION \
    "^(?:E {3,}|[ |]{0,2})" \
    "(?<words>(?:(?:\\w+\\.)+\\w+|[A-Z]\\w*[a-z]\\w*)(?:\\(\\w+\\))?(?:: .*|:?$))"
#define LONE_EXCEPTION \
    "^(?:E {3,}| ?)" \
    "(?<words>(?:\\w++\\.)*+[A-Z]\\w*(?:Error|Exception|OutOfResources)(?:\\(\\w+\\))?:(?: .*|$))"

/* How C++, Python itself, Rust and Java begin to tell of their death. */
#define LAST_CRY \
    "^ *(?:terminate called (?:after throwing an instance of '(?<type>[^']*)'|with)|" \
    "what\\(\\): *(?<what>.*)|thread '.*' panicked at|" \
    "(?<python>Fatal Python error: |Windows fatal exception: (?:access violation|stack overflow))|" \
    "Exception in thread \"main\" )"

/* These stand within a block, and tell nothing of its own failure. */
#define FILLER \
    "^(?:E +| *)(?:Search for `cuda|CUDA kernel errors might|For debugging consider|" \
    "Compile with `TORCH|Device-side assertions? (?:were|track)|For more detailed error|" \
    "GPU device may be out of|Exception raised from|frame (?:#|https)|The CUDA driver logged|" \
    "Returning \\d|Extension modules:|Saved host backtrace|(?:Host|Device) Frame:|in /\\S+$|" \
    "[-=]*$)"

/* A line continues a block if it is indented, if it begins so, or if the block ends so. */
#define GOES_ON \
    "^(?:E {3}|nccl\\w+: |Last error:|NCCL Last Error|(?:on )?signal \\d|with errorcode|-> |" \
    " *(?:host|rank|exitcode|Exit code|error_file|traceback) *: |coredump: (?:  |Stack trace))"
#define LEAVES_OPEN "(?s)^(?:.*+(?<=:|exited|exited on)|thread '.*' panicked at \\S+$)"

/* A *complaint* is quoted if the output ends with it. It is marked as an error, says that something
 * of NVIDIA's could not be done, or tells of a death in a way that no launcher of ours does. An exit
 * code of Windows is neither a status nor a signal here. */
#define IS_MARKED_ERROR \
    "^(?:\\S+: )?[[* ]*(?:(?i:fatal(?: \\w+)?(?: error)?|error|panic)[]:!]|" \
    "[Ee]rror (?:while|response|\\w+ing) |Out of memory |Unhandled exception|No devices were|" \
    "(?:FAILED  |(?<=\\[)E)\\] |" \
    "(?:Failed to|Could not|Cannot|Unable to|Illegal) .*(?i:gpu\\d|cuda|cudnn|cublas|nvml|nccl)|" \
    "(?:==\\d+==|\\w+ )(?:ERROR|fatal) *: [A-Za-z]|\\w+\\(\\): (?:invalid|corrupted|double) |" \
    "double free|stack smashing|Aborted at |Process finished with exit code -|Terminated$)|" \
    "^[\\w.-]+: (?:\\w+ ){1,2}error: [a-z]|\\bout of (?:GPU|CUDA|device|video) [\\w ]*memory\\.?$|" \
    "[Kk]ernel (?:crashed|appears to have died)|KernelRestarter: restarting|" \
    "\\[E:\\w|[Aa]ssert\\w*.* failed|Check failed|NVIDIA-SMI has failed|job killed|" \
    "Segfault |[Ss]egmentation fault|\\bSIG(?:ABRT|BUS|FPE|ILL|SEGV)\\b(?! handler)|" \
    "(?:terminated|Exited) (?:by signal|with exit code) [1-9]|" \
    "exit(?:ed with)? code:? (?:-10737|32212)\\d{5}\\b"

/* A complaint that tells of a death, or of the GPU, is often followed by a stack, advice or a
 * summary. So it is quoted unless one of those lines shows progress. */
#define IS_GRAVE \
    "(?i)\\b(?:assert|c(?:heck failed|u(?:da|dnn|blas))|double free|fa(?:tal error|iled  \\])|" \
    "gpu|job killed|n(?:v|ccl)|panic|unhandled|s(?:eg[fm]|ig(?:abrt|bus|fpe|ill|segv)\\b|" \
    "tack smash)|\\w++(*SKIP)(?:\\(\\)|(?<=sanitizer)): )"
#define SHOWS_PROGRESS \
    "(?i)\\b(?:(?:step|epoch|iter|iteration|batch|loss|accuracy)\\W{1,3}\\d|done|finished|" \
    "completed|success|succeed|ok\\b|passed|sav(?:ed|ing)|load(?:ed|ing)|start(?:ed|ing)|ready|" \
    "listening|serving|retrying|continuing|fall(?:ing)? ?back|using|INFO\\b)|\\d%\\||HTTP/|" \
    "^\\s*\\d[\\s\\d.e+-]*$"

/* XLA marks this as an error in most healthy jobs. */
#define IS_HARMLESS "Unable to register cu\\w+ factory"

/* The words of an exception that quotes another, with its frames. */
#define WRAPS "^[^\\n]*(?::(?:\\n|$)|RayTaskError|DataLoader worker process)"

// clang-format on

#endif
