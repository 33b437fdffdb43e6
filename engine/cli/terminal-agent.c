#include "cli/terminal-agent.h"
