/* Tables of aligned text for a terminal, or of CSV. */
#pragma once
