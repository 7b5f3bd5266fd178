/* The joypad, the frame and the screen. */

#define REGISTER(address) (*(volatile uint8_t *)(address))
#define JOYPAD REGISTER(0xFF00)
#define DISPLAY REGISTER(0xFF40)
#define SCANLINE REGISTER(0xFF44)
#define PALETTE REGISTER(0xFF47)
#define INTERRUPTS REGISTER(0xFFFF)
#define TILES ((uint8_t *)0x8000)
#define BACKGROUND ((uint8_t *)0x9800)

enum { RIGHT = 1, LEFT = 2, UP = 4, DOWN = 8, A = 16, B = 32, SELECT = 64, START = 128 };

__at(0xC3A0) uint8_t screen[18 * 20];

static uint8_t held, pressed, chord_frames;
static uint8_t stale_from, stale_to; /* the rows of `screen` that the display still lacks */

/* Video memory is open only between frames, so a whole screen takes a few of them. */
static void refresh(void) {
    for (; stale_from < stale_to && (uint8_t)(SCANLINE - 144) < 6; stale_from++)
        memcpy(BACKGROUND + stale_from * 32, screen + stale_from * 20, 20);
}

static void touch(uint8_t row) {
    if (stale_from == stale_to) stale_from = stale_to = row;
    if (row < stale_from) stale_from = row;
    if (row >= stale_to) stale_to = row + 1;
}

/* Wait for the next frame and read the joypad. A, B, Select and Start held together restart. */
static void frame(void) {
    uint8_t before = held;
    __asm__("halt\n nop");
    refresh();
    JOYPAD = 0x20;
    held = ~JOYPAD & 15;
    JOYPAD = 0x10;
    held |= ~JOYPAD << 4;
    pressed = held & ~before;
    chord_frames = held == (A | B | SELECT | START) ? chord_frames + 1 : 0;
    if (chord_frames == 16) __asm__("jp 0x100");
}

static void pause(uint8_t frames) {
    while (frames--) frame();
}

static uint8_t await(uint8_t buttons) {
    do frame();
    while (!(pressed & buttons));
    return pressed & buttons;
}

static void fill(uint8_t x, uint8_t y, uint8_t width, uint8_t tile) {
    memset(screen + y * 20 + x, tile, width);
    touch(y);
}

static void put(uint8_t x, uint8_t y, uint8_t tile) {
    screen[y * 20 + x] = tile;
    touch(y);
}

static void clear(void) {
    for (uint8_t y = 0; y < 18; y++) fill(0, y, 20, BLANK);
}

static void picture(uint8_t x, uint8_t y, uint8_t first) {
    for (uint8_t i = 0; i < 4; i++) put(x + (i & 1), y + (i >> 1), first + i);
}

static uint8_t glyph(char c) {
    if (c >= 'A') return LETTERS + c - 'A';
    if (c >= '0' && c <= '9') return DIGITS + c - '0';
    return c == '?' ? QUESTION : c == '!' ? EXCLAIM : c == '.' ? STOP : BLANK;
}

static void print(uint8_t x, uint8_t y, const char *text) {
    while (*text) put(x++, y, glyph(*text++));
}

static void number(uint8_t x, uint8_t y, uint8_t value) {
    put(x, y, DIGITS + value / 10);
    put(x + 1, y, DIGITS + value % 10);
}

static void box(uint8_t left, uint8_t top, uint8_t right, uint8_t bottom) {
    for (uint8_t y = top; y <= bottom; y++) {
        fill(left, y, right - left, y == top || y == bottom ? LEVEL : BLANK);
        put(left, y, y == top ? TOP_LEFT : y == bottom ? BOTTOM_LEFT : UPRIGHT);
        put(right, y, y == top ? TOP_RIGHT : y == bottom ? BOTTOM_RIGHT : UPRIGHT);
    }
}

static void load_glyphs(uint8_t first, const uint8_t *rows, uint8_t count, uint8_t shift) {
    uint8_t *out = TILES + first * 16;
    for (uint16_t i = 0; i < count * 8; i++, out += 2) out[0] = out[1] = rows[i] << shift;
}

static void load_picture(uint8_t first, const uint8_t *rows) {
    for (uint8_t line = 0; line < 32; line++) {
        uint8_t tile = line >> 3, wide = 0;
        uint8_t dots = rows[(tile & 2) * 2 + (line & 7) / 2] >> (tile & 1 ? 0 : 4);
        for (uint8_t bit = 0; bit < 4; bit++)
            if (dots & 1 << bit) wide |= 3 << bit * 2;
        TILES[first * 16 + line * 2] = rows[8] & 1 ? wide : 0;
        TILES[first * 16 + line * 2 + 1] = rows[8] & 2 ? wide : 0;
    }
}

static void power_on(void) {
    held = chord_frames = stale_from = stale_to = 0;
    DISPLAY = 0;
    memset(TILES, 0, 256 * 16);
    for (uint8_t i = 0; i < 6; i++) load_picture(i * 4, pictures[i]);
    load_glyphs(TOP_LEFT, frame_parts[0], 6, 0);
    load_glyphs(LETTERS, letters[0], 26, 2);
    load_glyphs(DIGITS, digits[0], 10, 2);
    load_glyphs(QUESTION, marks[0], 3, 2);
    load_glyphs(CURSOR, arrows[0], 2, 2);
    PALETTE = 0xE4;
    DISPLAY = 0x91;
    INTERRUPTS = 1;
    __asm__("ei");
}
