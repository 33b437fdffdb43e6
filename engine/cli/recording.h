/* Runs one recording from a terminal: signals, password prompts and notices. */
#pragma once
