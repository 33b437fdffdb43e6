/* The options that every subcommand which reads a profile takes, and the reading itself. */
#pragma once
