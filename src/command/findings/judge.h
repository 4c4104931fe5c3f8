/* The verdicts on a job. All that these functions make is in the pool. */
#ifndef CUDALOG_FINDINGS_JUDGE_H
#define CUDALOG_FINDINGS_JUDGE_H

#include "command/findings/result.h"
#include "command/job/job.h"

/* It reads the binaries that call sites name, so run it under common/guard.h. */
cudalog_result *cudalog_judge(const cudalog_job *job, const cudalog_report_options *options);

#endif
