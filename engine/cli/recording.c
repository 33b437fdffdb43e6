#include "cli/recording.h"
