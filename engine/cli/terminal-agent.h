/* A polkit agent on the terminal. */
#pragma once
